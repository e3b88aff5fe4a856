package trial;

/** Cannot be constructed. */
public class Stillborn extends robocode.AdvancedRobot {
    public Stillborn() {
        throw new IllegalStateException("no parts");
    }
}
