package robocode.retro;

import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.Arrays;
import java.util.stream.DoubleStream;
import net.sf.robocode.battle.IBattleManagerBase;
import net.sf.robocode.core.ContainerBase;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.RoundEndedEvent;
import robocode.control.events.TurnEndedEvent;
import robocode.control.snapshot.BulletState;
import robocode.control.snapshot.IBulletSnapshot;
import robocode.control.snapshot.IRobotSnapshot;
import robocode.control.snapshot.ITurnSnapshot;
import robocode.retro.Pipe.Frame;

/**
 * Lets an environment step a battle whose first robot is the proxy. Python hears the true state of
 * every tick, and may answer a percept by ending the round or the battle.
 */
final class Stepper extends BattleAdaptor {
    private static final int COMMAND_SIZE = 6;

    private volatile boolean abortWanted;
    private volatile boolean nextRoundWanted;
    private volatile String nextStart = "";

    boolean isAborted() {
        return abortWanted;
    }

    /** On the proxy's thread, while the battle's is held. */
    @SuppressWarnings("removal")
    double[] exchange(double[] percept) {
        sendState(AccessController.doPrivileged((PrivilegedAction<ITurnSnapshot>) Peer::snapshot));
        Pipe.Reply reply = Pipe.exchange(percept);
        if (reply.frame == Frame.COMMAND) {
            return reply.values();
        }
        abortWanted = reply.frame == Frame.ABORT;
        nextRoundWanted = !abortWanted;
        nextStart = reply.text();
        return new double[COMMAND_SIZE];
    }

    @Override
    public void onTurnEnded(TurnEndedEvent event) {
        boolean live = Arrays.stream(event.getTurnSnapshot().getRobots())
                .noneMatch(robot -> robot.getState().isDead());
        if (abortWanted) {
            ContainerBase.getComponent(IBattleManagerBase.class).stop(false);
        } else if (nextRoundWanted && live) {
            new Peer(0).kill();
        }
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        Peer.setStart(nextStart);
        nextStart = "";
        nextRoundWanted = false;
    }

    private static void sendState(ITurnSnapshot turn) {
        DoubleStream.Builder values = DoubleStream.builder();
        for (IRobotSnapshot robot : turn.getRobots()) {
            Arrays.stream(Recorder.describe(robot, 0)).forEach(values);
        }
        for (IBulletSnapshot bullet : turn.getBullets()) {
            if (!bullet.isExplosion()) {
                values.add(bullet.getOwnerIndex()).add(bullet.getX()).add(bullet.getY())
                        .add(bullet.getHeading()).add(bullet.getPower()).add(bullet.getBulletId())
                        .add(bullet.getState().isActive() ? 1 : 0)
                        .add(bullet.getState() == BulletState.HIT_VICTIM ? 1 : 0);
            }
        }
        Pipe.send(Frame.STATE, values.build().toArray());
    }
}
