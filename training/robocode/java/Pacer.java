package robocode.retro;

import java.util.concurrent.TimeUnit;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.RoundStartedEvent;
import robocode.control.events.TurnEndedEvent;
import robocode.control.snapshot.IRobotSnapshot;
import robocode.retro.Pipe.Frame;

/**
 * Holds the battle's thread between turns until the robots have acted, in place of the engine's own
 * limit, which is in wall-clock time. A proxy has as long as Python needs. Any other robot has a
 * Budget, past which the engine moves on and counts a skipped turn.
 */
final class Pacer extends BattleAdaptor {
    private static final long POLL_NANOS = 2_000_000;
    private static final long PYTHON_POLL_NANOS = 200_000_000;
    // The turns in a row that the engine forgives a robot, and one that has used its files.
    private static final int FORGIVEN_TURNS = 30;
    private static final int MOST_FORGIVEN_TURNS = 240;

    private final Seat[] seats = new Seat[2];
    private boolean live;

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        IRobotSnapshot[] robots = event.getStartSnapshot().getRobots();
        live = true;
        for (int seat = 0; seat < 2; seat++) {
            seats[seat] = new Seat(new Peer(seat), Link.isProxy(robots[seat].getName()));
            seats[seat].await(0);
        }
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        IRobotSnapshot[] robots = event.getTurnSnapshot().getRobots();
        boolean ends = live && (robots[0].getState().isDead() || robots[1].getState().isDead());
        for (int seat = 0; seat < 2; seat++) {
            seats[seat].await(event.getTurnSnapshot().getTurn());
            // The engine counts skipped turns when a robot comes back, so misses one that never does.
            if (live && seats[seat].turnsMissed > (ends ? FORGIVEN_TURNS : MOST_FORGIVEN_TURNS)) {
                Pipe.send(Frame.HUNG, seat, seats[seat].turnsMissed);
            }
        }
        live &= !ends;
        Pipe.noteProgress();
    }

    /** One robot, for one round. */
    private final class Seat {
        private final Peer peer;
        private final boolean proxy;
        private final Thread thread;
        private final ThreadGroup group;
        private final Budget budget;
        private int turnsMissed;

        Seat(Peer peer, boolean proxy) {
            this.peer = peer;
            this.proxy = proxy;
            thread = peer.thread();
            group = thread.getThreadGroup(); // null once the thread has ended
            budget = new Budget(group);
        }

        /** A robot that has already acted, as most have, costs no look at a clock. */
        void await(int tick) {
            long poll = proxy && live ? PYTHON_POLL_NANOS : POLL_NANOS;
            for (long waited = 0; isActing(); waited = poll) {
                if (!proxy && !budget.allows(tick, waited)) {
                    turnsMissed++;
                    return;
                }
                synchronized (peer.sleeping) {
                    try {
                        if (isActing()) {
                            TimeUnit.NANOSECONDS.timedWait(peer.sleeping, poll);
                        }
                    } catch (InterruptedException error) {
                        throw Host.quit("the battle's thread was interrupted");
                    }
                }
            }
            turnsMissed = 0;
        }

        private boolean isActing() {
            return !peer.sleeping.get() && group != null && thread.isAlive();
        }
    }
}
