package trial;

/** Waits for a worker thread that takes 4 ms, in each of its first 100 turns. */
public class Foreman extends robocode.AdvancedRobot {
    public void run() {
        while (true) {
            if (getTime() < 100) {
                Thread worker = new Thread(() -> {
                    for (long start = System.nanoTime(); System.nanoTime() - start < 4_000_000; ) {}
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
}
