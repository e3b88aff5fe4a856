package trial;

/** Uses parts of the JDK that look for service files on the class path. */
public class Clerk extends robocode.AdvancedRobot {
    public void run() {
        out.println(new java.util.Date());
        out.println(new java.text.SimpleDateFormat("EEE d MMM zzzz").format(new java.util.Date()));
        out.println(java.text.NumberFormat.getPercentInstance().format(0.5));
        out.println(java.time.ZonedDateTime.now());
        out.println(java.nio.charset.Charset.isSupported("no-such-charset"));
        while (true) {
            turnRight(90);
        }
    }
}
