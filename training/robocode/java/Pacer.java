package robocode.retro;

import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.RoundEndedEvent;
import robocode.control.events.RoundStartedEvent;
import robocode.control.events.TurnEndedEvent;
import robocode.control.snapshot.IRobotSnapshot;
import robocode.control.snapshot.ITurnSnapshot;
import robocode.retro.Pipe.Frame;

/**
 * Holds the battle's thread between turns until the robots have acted. A proxy has as long as
 * Python needs. The other robot has a time limit, past which the engine counts a skipped turn.
 *
 * <p>The engine's own limit is kept short, because it idles for 300 times that long whenever a
 * robot finishes its first turn before the engine has begun to wait for it.
 */
final class Pacer extends BattleAdaptor {
    private static final long TURN_NANOS = 10_000_000;
    private static final long START_NANOS = 300 * TURN_NANOS;
    /** The engine does not wait for a dead robot, and would then punish it for falling behind. */
    private static final long DEATH_NANOS = 50 * TURN_NANOS;
    private static final long POLL_NANOS = 100_000;
    private static final long SLOW_NANOS = 500_000;
    // The turns in a row that the engine forgives a robot, and one that has used its files.
    private static final int FORGIVEN_TURNS = 30;
    private static final int MOST_FORGIVEN_TURNS = 240;

    private final Thread[] threads = new Thread[2];
    private final boolean[] proxy = new boolean[2];
    private boolean live;
    private long lastTurnEnd;
    private int turnsMissed;

    Pacer() {
        forgetAnswers();
    }

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        IRobotSnapshot[] robots = event.getStartSnapshot().getRobots();
        for (int seat = 0; seat < 2; seat++) {
            threads[seat] = threadOf(robots[seat].getName());
            proxy[seat] = Link.isProxy(robots[seat].getName());
        }
        live = true;
        turnsMissed = 0;
        hold(0, START_NANOS);
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        ITurnSnapshot turn = event.getTurnSnapshot();
        IRobotSnapshot[] robots = turn.getRobots();
        boolean ends = live && (robots[0].getState().isDead() || robots[1].getState().isDead());
        hold(turn.getTurn(), ends ? DEATH_NANOS : turn.getTurn() == 1 ? 10 * TURN_NANOS : TURN_NANOS);
        if (live && turnsMissed > (ends ? FORGIVEN_TURNS : MOST_FORGIVEN_TURNS)) {
            Pipe.send(Frame.HUNG, turnsMissed);
        }
        live &= !ends;
        if (live && Link.ANSWERED.get(0) == Link.FINISHED) {
            Pipe.send(Frame.FAILED, "Robocode counts it as no rival, like a border sentry");
        }
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        forgetAnswers();
    }

    private void hold(int tick, long limit) {
        for (int seat = 0; seat < 2; seat++) {
            Thread thread = threads[seat];
            long start = System.nanoTime();
            while (proxy[seat]
                    ? isBusy(thread) || (live && isAlive(thread) && Link.ANSWERED.get(seat) < tick)
                    : isBusy(thread) && System.nanoTime() - start < limit) {
                LockSupport.parkNanos(POLL_NANOS);
            }
        }
        if (!proxy[1]) {
            countMissedTurn();
        }
        lastTurnEnd = System.nanoTime();
    }

    /** The engine counts skipped turns when a robot comes back, so it misses one that never does. */
    private void countMissedTurn() {
        boolean missed = live && System.nanoTime() - lastTurnEnd > SLOW_NANOS
                && isAlive(threads[1]) && !awaitsNextTurn(threads[1]);
        turnsMissed = missed ? turnsMissed + 1 : 0;
    }

    private static boolean awaitsNextTurn(Thread thread) {
        return Arrays.stream(thread.getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith(".RobotPeer"));
    }

    private static boolean isAlive(Thread thread) {
        return thread != null && thread.isAlive();
    }

    private static boolean isBusy(Thread thread) {
        return isAlive(thread) && thread.getState() != Thread.State.WAITING;
    }

    /** The robot's newest thread of its own name, or null if it has already ended. */
    @SuppressWarnings("deprecation")
    private static Thread threadOf(String robot) {
        Thread[] all = new Thread[Thread.activeCount() + 16];
        return Arrays.stream(all, 0, Thread.enumerate(all))
                .filter(thread -> thread.getName().equals(robot))
                .max((a, b) -> Long.compare(a.getId(), b.getId()))
                .orElse(null);
    }

    private static void forgetAnswers() {
        Link.ANSWERED.set(0, Link.NOT_STARTED);
        Link.ANSWERED.set(1, Link.NOT_STARTED);
    }
}
