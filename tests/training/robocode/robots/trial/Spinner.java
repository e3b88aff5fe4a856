package trial;

/** Turns on the spot. */
public class Spinner extends robocode.AdvancedRobot {
    public void run() {
        while (true) {
            turnRight(90);
        }
    }
}
