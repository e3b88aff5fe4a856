package robocode.retro;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.RoundEndedEvent;
import robocode.control.events.RoundStartedEvent;
import robocode.control.events.TurnEndedEvent;
import robocode.control.snapshot.BulletState;
import robocode.control.snapshot.IBulletSnapshot;
import robocode.control.snapshot.IRobotSnapshot;
import robocode.control.snapshot.IScoreSnapshot;
import robocode.control.snapshot.ITurnSnapshot;
import robocode.retro.Pipe.Frame;

/** The true course of each round up to the first death, for results and recordings only. */
final class Recorder extends BattleAdaptor {
    private static final Pattern SKIPPED = Pattern.compile("SYSTEM: .* skipped turn \\d+");
    private static final Pattern HANDLER_THREW = Pattern.compile("SYSTEM: (\\S+ occurred on \\S+)");
    // Places in a SHOT of wire.py.
    private static final int HIT = 4;
    private static final int LAST_TICK = 5;

    private final Map<Integer, double[]> shots = new LinkedHashMap<>();
    private DoubleStream.Builder tanks;

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        shots.clear();
        tanks = DoubleStream.builder();
        record(event.getStartSnapshot());
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        if (tanks != null) {
            record(event.getTurnSnapshot());
        }
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        if (tanks != null) {
            Pipe.send(Frame.FAILED, "Robocode counts it as no rival, like a border sentry");
        }
    }

    private void record(ITurnSnapshot turn) {
        boolean over = false;
        for (IRobotSnapshot robot : turn.getRobots()) {
            over |= robot.getState().isDead();
            Arrays.stream(describe(robot, readConsole(robot))).forEach(tanks);
        }
        for (IBulletSnapshot bullet : turn.getBullets()) {
            if (!bullet.isExplosion()) {
                track(bullet, turn.getTurn());
            }
        }
        if (over) {
            Host.flushLog();
            Pipe.send(Frame.TANKS, tanks.build().toArray());
            Pipe.send(Frame.SHOTS, shots.values().stream().flatMapToDouble(Arrays::stream).toArray());
            tanks = null;
        }
    }

    /** A TANK of wire.py. */
    static double[] describe(IRobotSnapshot robot, int skippedTurns) {
        IScoreSnapshot score = robot.getScoreSnapshot();
        double damage = score.getCurrentBulletDamageScore() + score.getCurrentRammingDamageScore();
        return new double[] {
            robot.getX(), robot.getY(), robot.getBodyHeading(), robot.getGunHeading(),
            robot.getRadarHeading(), robot.getVelocity(), robot.getEnergy(), robot.getGunHeat(),
            robot.getState().isDead() ? 0 : 1, damage, score.getCurrentScore() - damage,
            robot.getState().isHitWall() ? 1 : 0, skippedTurns,
        };
    }

    private void track(IBulletSnapshot bullet, int tick) {
        int owner = bullet.getOwnerIndex();
        // A bullet first shows one tick after the position it was fired from.
        double[] shot = shots.computeIfAbsent(2 * bullet.getBulletId() + owner,
                id -> new double[] {tick - 1, owner, bullet.getPower(), bullet.getHeading(), 0, 0});
        if (bullet.getState() == BulletState.HIT_VICTIM) {
            shot[HIT] = 1;
        } else if (bullet.getState().isActive()) {
            shot[LAST_TICK] = tick;
        }
    }

    /**
     * Returns the turns skipped, and logs an exception in an event handler. The engine reports
     * both only on the robot's console.
     */
    private static int readConsole(IRobotSnapshot robot) {
        String console = robot.getOutputStreamSnapshot();
        if (console == null || console.isEmpty()) {
            return 0;
        }
        Matcher threw = HANDLER_THREW.matcher(console);
        if (threw.find()) {
            Pipe.send(Frame.LOG, robot.getName() + ": " + threw.group(1));
        }
        return (int) SKIPPED.matcher(console).results().count();
    }
}
