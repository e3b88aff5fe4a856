package trial;

import java.io.File;
import java.io.IOException;

/** Keeps a data file, prints and paints, as many community robots do. */
public class Diarist extends robocode.AdvancedRobot {
    public void run() {
        File diary = getDataFile("diary");
        if (diary.length() != Math.min(getRoundNum(), 1)) {
            throw new IllegalStateException("the diary is lost, or is of another battle");
        }
        try (robocode.RobocodeFileOutputStream file = new robocode.RobocodeFileOutputStream(diary)) {
            file.write(getRoundNum());
        } catch (IOException error) {
            throw new IllegalStateException(error);
        }
        setAllColors(java.awt.Color.PINK);
        while (true) {
            System.out.println("Dear diary");
            getGraphics().drawLine(0, 0, 1, 1);
            turnRight(90);
        }
    }
}
