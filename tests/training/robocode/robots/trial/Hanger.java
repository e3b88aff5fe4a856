package trial;

/** Never finishes its tenth turn. */
public class Hanger extends robocode.AdvancedRobot {
    public void run() {
        turnRight(90);
        while (true) {
            java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
        }
    }
}
