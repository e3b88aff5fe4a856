/** Has no package. */
public class Drifter extends robocode.Robot {
    public void run() {
        while (true) {
            turnRight(helpers.Compass.TURNS[0]);
        }
    }
}
