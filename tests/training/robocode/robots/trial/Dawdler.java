package trial;

/** Takes 100 ms over one turn. */
public class Dawdler extends robocode.AdvancedRobot {
    public void run() {
        turnRight(90);
        for (long start = System.nanoTime(); System.nanoTime() - start < 100_000_000; ) {
            java.util.concurrent.locks.LockSupport.parkNanos(1_000_000);
        }
        while (true) {
            turnRight(90);
        }
    }
}
