package trial;

/** Throws in every round. */
public class Crasher extends robocode.AdvancedRobot {
    public void run() {
        turnRight(90);
        throw new IllegalStateException("out of ideas");
    }
}
