package helpers;

/** No robot, but a helper of one in another package. */
public class Compass {
    public static final double[] TURNS = {90};
}
