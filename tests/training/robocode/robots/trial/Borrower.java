package trial;

/** Inherits from a robot, and uses a class of another package. */
public class Borrower extends Spinner {
    public void run() {
        turnRight(helpers.Compass.TURNS[0]);
        super.run();
    }
}
