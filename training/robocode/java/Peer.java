package robocode.retro;

import java.awt.geom.Rectangle2D;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import net.sf.robocode.battle.IBattleManagerBase;
import net.sf.robocode.core.ContainerBase;
import robocode.control.snapshot.ITurnSnapshot;

/**
 * The engine's own object for a robot in the running battle. The control API does not tell whether
 * a robot has finished its turn, so this class, and no other, reaches the engine's private parts.
 * They are the same from Robocode 1.9.3.9 to 1.11.1.
 */
final class Peer {
    private final Object peer;

    /** True, and notified, when the robot has acted and waits for the next turn. */
    final AtomicBoolean sleeping;

    Peer(int seat) {
        peer = ((List<?>) read(battle(), "robots")).get(seat);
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

    void kill() {
        call(peer, "kill");
    }

    /** The battle as it stands, which the control API shows only after the robots have acted. */
    static ITurnSnapshot snapshot() {
        Object battle = battle();
        Object robots = read(battle, "robots");
        Object bullets = read(battle, "bullets");
        try {
            return (ITurnSnapshot) battle.getClass().getClassLoader()
                    .loadClass("net.sf.robocode.battle.snapshot.TurnSnapshot")
                    .getConstructor(battle.getClass(), List.class, List.class, boolean.class)
                    .newInstance(battle, robots, bullets, false);
        } catch (ReflectiveOperationException error) {
            throw unsupported(error);
        }
    }

    /** The poses of the coming rounds, as "(x,y,degrees),(x,y,degrees)", or "" for random ones. */
    static void setStart(String poses) {
        call(battle(), "computeInitialPositions", poses);
    }

    private static Object battle() {
        return read(ContainerBase.getComponent(IBattleManagerBase.class), "battle");
    }

    private static void call(Object owner, String name, String... arguments) {
        try {
            Class<?>[] types = Arrays.stream(arguments).map(Object::getClass).toArray(Class[]::new);
            Method method = owner.getClass().getDeclaredMethod(name, types);
            method.setAccessible(true);
            method.invoke(owner, (Object[]) arguments);
        } catch (ReflectiveOperationException error) {
            throw unsupported(error);
        }
    }

    /** Ends the JVM, because the engine would log an exception and play on without the link. */
    private static Error unsupported(Object cause) {
        return Host.quit("the link does not work in this Robocode: " + cause);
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
        throw unsupported("it has no field " + name);
    }
}
