package trial;

/** Calls the link, which is for the proxy alone. */
public class Impostor extends robocode.AdvancedRobot {
    public void run() {
        robocode.retro.Link.exchange(0, new double[18]);
    }
}
