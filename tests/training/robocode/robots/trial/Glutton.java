package trial;

/** Computes for 100 ms in every turn, on a second thread, until it has skipped a turn. */
public class Glutton extends robocode.AdvancedRobot {
    private boolean skipped;

    public void run() {
        while (true) {
            if (!skipped) {
                Thread worker = new Thread(() -> {
                    for (long start = System.nanoTime(); System.nanoTime() - start < 100_000_000; ) {}
                });
                worker.start();
                try {
                    worker.join();
                } catch (InterruptedException over) {
                    return;
                }
            }
            turnRight(10);
        }
    }

    public void onSkippedTurn(robocode.SkippedTurnEvent event) {
        skipped = true;
    }
}
