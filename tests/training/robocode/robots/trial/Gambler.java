package trial;

/** Moves by both of the generators that Robocode can seed. */
public class Gambler extends robocode.AdvancedRobot {
    public void run() {
        while (true) {
            setTurnRight(180 * Math.random() - 90);
            ahead(200 * robocode.util.Utils.getRandom().nextDouble() - 100);
        }
    }
}
