package trial;

/** Sleeps for 100 ms in every turn of its first round, until it is told that it has skipped one. */
public class Dawdler extends robocode.AdvancedRobot {
    private boolean skipped;

    public void run() {
        while (true) {
            long start = System.nanoTime();
            while (getRoundNum() == 0 && !skipped && System.nanoTime() - start < 100_000_000) {
                java.util.concurrent.locks.LockSupport.parkNanos(20_000_000);
            }
            turnRight(10);
        }
    }

    public void onSkippedTurn(robocode.SkippedTurnEvent event) {
        skipped = true;
    }
}
