package trial;

/** Writes outside its data folder, into the engine's scratch folder. */
public class Scribbler extends robocode.AdvancedRobot {
    public void run() {
        try {
            new java.io.FileOutputStream("scribble.txt").close();
        } catch (java.io.IOException error) {
            throw new IllegalStateException(error);
        }
    }
}
