package retro;

import java.util.Arrays;
import robocode.AdvancedRobot;
import robocode.Bullet;
import robocode.BulletHitBulletEvent;
import robocode.BulletHitEvent;
import robocode.BulletMissedEvent;
import robocode.DeathEvent;
import robocode.HitByBulletEvent;
import robocode.HitRobotEvent;
import robocode.HitWallEvent;
import robocode.ScannedRobotEvent;
import robocode.WinEvent;
import robocode.retro.Link;

/** A sandboxed robot with no mind of its own: it reports each tick and obeys the answer. */
public class Proxy extends AdvancedRobot {
    /** The same names, in the same order, as Told in wire.py. */
    private enum Told {
        FIRED, SCANNED, HIT_BY_BULLET, BULLET_HIT, BULLET_MISSED, BULLET_HIT_BULLET,
        HIT_WALL, HIT_ROBOT, WON, DIED
    }

    private static final int STATUS_SIZE = 10;
    private static final int EVENT_SIZE = 9;

    private double[] percept = new double[STATUS_SIZE];
    private boolean over;

    @Override
    public void run() {
        setAdjustGunForRobotTurn(true);
        setAdjustRadarForGunTurn(true);
        setAdjustRadarForRobotTurn(true);
        while (true) {
            double[] command = report();
            if (over) {
                return;
            }
            obey(command);
            execute();
        }
    }

    private double[] report() {
        double[] status = {
            getX(), getY(), getHeadingRadians(), getGunHeadingRadians(), getRadarHeadingRadians(),
            getVelocity(), getEnergy(), getGunHeat(),
        };
        System.arraycopy(status, 0, percept, STATUS_SIZE - status.length, status.length);
        double[] command = Link.exchange((int) getTime(), percept);
        percept = new double[STATUS_SIZE];
        return command;
    }

    private void obey(double[] command) {
        setAhead(command[0]);
        setMaxVelocity(command[1]);
        setTurnRightRadians(command[2]);
        setTurnGunRightRadians(command[3]);
        setTurnRadarRightRadians(command[4]);
        Bullet shot = command[5] > 0 ? setFireBullet(command[5]) : null;
        if (shot != null) {
            tell(Told.FIRED, shot);
        }
    }

    private void tell(Told kind, double... values) {
        int start = percept.length;
        percept = Arrays.copyOf(percept, start + EVENT_SIZE);
        percept[start] = kind.ordinal();
        System.arraycopy(values, 0, percept, start + 1, values.length);
    }

    private void tell(Told kind, Bullet bullet, double... more) {
        double[] values = Arrays.copyOf(describe(bullet), 4 + more.length);
        System.arraycopy(more, 0, values, 4, more.length);
        tell(kind, values);
    }

    private static double[] describe(Bullet bullet) {
        return new double[] {
            bullet.getX(), bullet.getY(), bullet.getHeadingRadians(), bullet.getPower(),
        };
    }

    @Override
    public void onScannedRobot(ScannedRobotEvent e) {
        tell(Told.SCANNED, e.getBearingRadians(), e.getDistance(), e.getHeadingRadians(),
                e.getVelocity(), e.getEnergy());
    }

    @Override
    public void onHitByBullet(HitByBulletEvent e) {
        tell(Told.HIT_BY_BULLET, e.getBullet());
    }

    @Override
    public void onBulletHit(BulletHitEvent e) {
        tell(Told.BULLET_HIT, e.getBullet(), e.getEnergy());
    }

    @Override
    public void onBulletMissed(BulletMissedEvent e) {
        tell(Told.BULLET_MISSED, e.getBullet());
    }

    @Override
    public void onBulletHitBullet(BulletHitBulletEvent e) {
        tell(Told.BULLET_HIT_BULLET, e.getBullet(), describe(e.getHitBullet()));
    }

    @Override
    public void onHitWall(HitWallEvent e) {
        tell(Told.HIT_WALL, e.getBearingRadians());
    }

    @Override
    public void onHitRobot(HitRobotEvent e) {
        tell(Told.HIT_ROBOT, e.getBearingRadians(), e.getEnergy(), e.isMyFault() ? 1 : 0);
    }

    @Override
    public void onWin(WinEvent e) {
        tell(Told.WON);
        over = true;
    }

    @Override
    public void onDeath(DeathEvent e) {
        tell(Told.DIED);
        over = true;
    }
}
