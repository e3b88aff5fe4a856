package trial;

/** Crashes in its first round, and throws from an event handler in its second. */
public class Stumbler extends robocode.AdvancedRobot {
    public void run() {
        if (getRoundNum() == 0) {
            throw new IllegalStateException("stage fright");
        }
        while (true) {
            turnRadarRight(45);
        }
    }

    public void onScannedRobot(robocode.ScannedRobotEvent event) {
        if (getRoundNum() == 1) {
            throw new ArithmeticException();
        }
    }
}
