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
 * Holds the battle's thread between turns until each proxy has its command, so that our side
 * never skips a turn however long Python thinks. The other robot keeps the engine's time limit.
 */
final class Pacer extends BattleAdaptor {
    private static final long POLL_NANOS = 50_000;
    private static final long SLOW_TURN_NANOS = 5_000_000;
    private static final long DEATH_GRACE_NANOS = 500_000_000;
    /** The most turns in a row that the engine ever forgives. */
    private static final int HUNG_AFTER_TURNS = 240;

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
        holdForProxies(0);
        lastTurnEnd = System.nanoTime();
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        if (!live) {
            return;
        }
        ITurnSnapshot turn = event.getTurnSnapshot();
        if (!proxy[1]) {
            watchForHang();
        }
        holdForProxies(turn.getTurn());
        IRobotSnapshot[] robots = turn.getRobots();
        for (int seat = 0; seat < 2; seat++) {
            if (robots[seat].getState().isDead()) {
                live = false;
                holdForDeath(threads[seat]);
            }
        }
        lastTurnEnd = System.nanoTime();
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        forgetAnswers();
    }

    private void holdForProxies(int tick) {
        for (int seat = 0; seat < 2; seat++) {
            Thread thread = threads[seat];
            while (proxy[seat] && isAlive(thread)
                    && (Link.ANSWERED.get(seat) < tick || isBusy(thread))) {
                LockSupport.parkNanos(POLL_NANOS);
            }
        }
    }

    /** The engine does not wait for a dead robot, and would then punish it for falling behind. */
    private static void holdForDeath(Thread thread) {
        long start = System.nanoTime();
        while (isBusy(thread) && System.nanoTime() - start < DEATH_GRACE_NANOS) {
            LockSupport.parkNanos(POLL_NANOS);
        }
    }

    /** The engine counts skipped turns when a robot comes back, so it misses one that never does. */
    private void watchForHang() {
        boolean missed = System.nanoTime() - lastTurnEnd > SLOW_TURN_NANOS
                && isAlive(threads[1]) && !awaitsNextTurn(threads[1]);
        turnsMissed = missed ? turnsMissed + 1 : 0;
        if (turnsMissed == HUNG_AFTER_TURNS) {
            Pipe.send(Frame.HUNG, HUNG_AFTER_TURNS);
        }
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
