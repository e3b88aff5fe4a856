package trial;

/** Gives one command in every tick, so that a bot in the simulator can be its twin. */
public class Turret extends robocode.AdvancedRobot {
    public void run() {
        setAdjustGunForRobotTurn(true);
        setAdjustRadarForGunTurn(true);
        setAdjustRadarForRobotTurn(true);
        while (true) {
            setAhead(100);
            setTurnRightRadians(0.02);
            setTurnGunRightRadians(0.1);
            setFire(1);
            execute();
        }
    }
}
