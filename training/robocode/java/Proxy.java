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
import robocode.exception.WinException;
import robocode.retro.Link;

/** A sandboxed robot with no mind of its own: it reports each tick and obeys the answer. */
public class Proxy extends AdvancedRobot {
    /** The same names, in the same order, as the kinds in sim/percept.py. */
    private enum Kind {
        FIRED, BULLET_HIT, HIT_BY_BULLET, BULLET_MISSED, BULLETS_COLLIDED, HIT_WALL, RAMMED,
        WAS_RAMMED
    }

    // Places in a Status of wire.py.
    private static final int OWN_STATE = 2;
    private static final int WON = 10;
    private static final int LOST = 11;
    private static final int SCAN = 12;
    private static final int STATUS_SIZE = 18;

    private double[] percept = new double[STATUS_SIZE];

    @Override
    public void run() {
        setAdjustGunForRobotTurn(true);
        setAdjustRadarForGunTurn(true);
        setAdjustRadarForRobotTurn(true);
        while (true) {
            put(OWN_STATE, getX(), getY(), getHeadingRadians(), getGunHeadingRadians(),
                    getRadarHeadingRadians(), getVelocity(), getEnergy(), getGunHeat());
            double[] command = Link.exchange((int) getTime(), percept);
            if (percept[WON] + percept[LOST] > 0) {
                throw new WinException(); // ends this thread, which need not be woken any more
            }
            percept = new double[STATUS_SIZE];
            obey(command);
            execute();
        }
    }

    private void obey(double[] command) {
        setAhead(command[0]);
        setMaxVelocity(command[1]);
        setTurnRightRadians(command[2]);
        setTurnGunRightRadians(command[3]);
        setTurnRadarRightRadians(command[4]);
        Bullet shot = command[5] > 0 ? setFireBullet(command[5]) : null;
        if (shot != null) {
            tell(Kind.FIRED, shot, null, 0, 0);
        }
    }

    private void put(int place, double... values) {
        if (place == percept.length) {
            percept = Arrays.copyOf(percept, place + values.length);
        }
        System.arraycopy(values, 0, percept, place, values.length);
    }

    private void tell(Kind kind, Bullet bullet, Bullet enemyBullet, double energy, double bearing) {
        put(percept.length, kind.ordinal());
        put(percept.length, describe(bullet));
        put(percept.length, describe(enemyBullet));
        put(percept.length, energy, bearing);
    }

    private static double[] describe(Bullet bullet) {
        return bullet == null ? new double[4] : new double[] {
            bullet.getX(), bullet.getY(), bullet.getHeadingRadians(), bullet.getPower(),
        };
    }

    @Override
    public void onScannedRobot(ScannedRobotEvent e) {
        put(SCAN, 1, e.getBearingRadians(), e.getDistance(), e.getHeadingRadians(),
                e.getVelocity(), e.getEnergy());
    }

    @Override
    public void onHitByBullet(HitByBulletEvent e) {
        tell(Kind.HIT_BY_BULLET, e.getBullet(), null, 0, 0);
    }

    @Override
    public void onBulletHit(BulletHitEvent e) {
        tell(Kind.BULLET_HIT, e.getBullet(), null, e.getEnergy(), 0);
    }

    @Override
    public void onBulletMissed(BulletMissedEvent e) {
        tell(Kind.BULLET_MISSED, e.getBullet(), null, 0, 0);
    }

    @Override
    public void onBulletHitBullet(BulletHitBulletEvent e) {
        tell(Kind.BULLETS_COLLIDED, e.getBullet(), e.getHitBullet(), 0, 0);
    }

    @Override
    public void onHitWall(HitWallEvent e) {
        tell(Kind.HIT_WALL, null, null, 0, 0);
    }

    @Override
    public void onHitRobot(HitRobotEvent e) {
        Kind kind = e.isMyFault() ? Kind.RAMMED : Kind.WAS_RAMMED;
        tell(kind, null, null, e.getEnergy(), e.getBearingRadians());
    }

    @Override
    public void onWin(WinEvent e) {
        put(WON, 1);
    }

    @Override
    public void onDeath(DeathEvent e) {
        put(LOST, 1);
    }
}
