package robocode.retro;

import java.awt.geom.Rectangle2D;
import java.lang.reflect.Field;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import net.sf.robocode.battle.IBattleManagerBase;
import net.sf.robocode.core.ContainerBase;

/**
 * The engine's own object for a robot in the running battle. The control API does not tell whether
 * a robot has finished its turn, so this class, and no other, reads the engine's private fields.
 * They are the same from Robocode 1.9.3.9 to 1.11.1.
 */
final class Peer {
    private final Object peer;

    /** True, and notified, when the robot has acted and waits for the next turn. */
    final AtomicBoolean sleeping;

    Peer(int seat) {
        Object battle = read(ContainerBase.getComponent(IBattleManagerBase.class), "battle");
        peer = ((List<?>) read(battle, "robots")).get(seat);
        sleeping = (AtomicBoolean) read(peer, "isSleeping");
    }

    /** The thread that runs the robot in this round. */
    Thread thread() {
        return (Thread) read(read(read(peer, "robotProxy"), "robotThreadManager"), "runThread");
    }

    /** The engine places no tank where the other one ended the round before, unless it forgets. */
    void forgetPosition() {
        ((Rectangle2D) read(peer, "boundingBox")).setRect(0, 0, 0, 0);
    }

    /** A field of an object, or a static field of a class. */
    static Object read(Object owner, String name) {
        Class<?> type = owner instanceof Class ? (Class<?>) owner : owner.getClass();
        for (; type != null; type = type.getSuperclass()) {
            try {
                Field field = type.getDeclaredField(name);
                field.setAccessible(true);
                return field.get(owner);
            } catch (ReflectiveOperationException inherited) {
                continue;
            }
        }
        // The engine would log an exception and play on, without the pacer.
        throw Host.quit("the link does not work in this Robocode, which has no field " + name);
    }
}
