package robocode.retro;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import net.sf.robocode.core.ContainerBase;
import net.sf.robocode.io.Logger;
import net.sf.robocode.repository.IRepositoryManagerBase;
import robocode.BattleResults;
import robocode.control.BattleSpecification;
import robocode.control.BattlefieldSpecification;
import robocode.control.RobocodeEngine;
import robocode.control.RobotSpecification;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.BattleCompletedEvent;
import robocode.control.events.BattleErrorEvent;
import robocode.control.events.BattleMessageEvent;
import robocode.control.events.RoundEndedEvent;
import robocode.control.events.RoundStartedEvent;
import robocode.retro.Pipe.Frame;

/** Runs the battles that Python asks for, and passes on the engine's log, timing and results. */
final class Host extends BattleAdaptor {
    /** Whether the engine runs at its own speed, with nothing held or recorded. */
    private static final boolean TIMING = Boolean.getBoolean("retro.timing");

    private final RobocodeEngine engine;
    private long roundStart;
    private BattleResults[] results;

    private Host(File home) {
        engine = new RobocodeEngine(home);
        engine.addBattleListener(this);
    }

    @SuppressWarnings("removal")
    public static void main(String[] args) {
        File home = new File(args[0]);
        Pipe.open(() -> delete(home));
        try {
            Host host = new Host(home);
            // Robocode only logs a failure to install its security manager, and carries on without.
            if (System.getSecurityManager() == null) {
                throw quit("Robocode could not start its sandbox, so no robot is run");
            }
            Pipe.send(Frame.READY, host.engine.getVersion());
            while (true) {
                host.battle(Pipe.receive().text().split("\n", -1));
            }
        } catch (Throwable error) {
            if (!Pipe.isClosed()) {
                throw quit(error.toString());
            }
        }
    }

    /** The scratch folder holds only copies, and no links. */
    private static void delete(File file) {
        File[] inside = file.listFiles();
        if (inside != null) {
            Arrays.stream(inside).forEach(Host::delete);
        }
        file.delete();
    }

    /** Ends the JVM, with a reason that Python passes on. */
    static Error quit(String reason) {
        System.err.println(reason);
        Runtime.getRuntime().halt(1);
        return new Error(reason);
    }

    /** The request has the lines that wire.py lists for a BATTLE. */
    private void battle(String[] request) throws ReflectiveOperationException {
        // A mere refresh would go on looking for a robot in the jar where it was first found.
        Object repository = ContainerBase.getComponent(IRepositoryManagerBase.class);
        repository.getClass().getMethod("reload", boolean.class).invoke(repository, true);
        RobotSpecification[] robots = new RobotSpecification[2];
        for (int seat = 0; seat < 2; seat++) {
            robots[seat] = find(request[4 + 2 * seat], request[5 + 2 * seat]);
            if (robots[seat] == null) {
                String robot = request[4 + 2 * seat] + " " + request[5 + 2 * seat];
                Pipe.send(Frame.FAILED, "Robocode does not accept " + robot.strip() + " as a robot");
                return;
            }
        }
        BattlefieldSpecification field = new BattlefieldSpecification(
                Integer.parseInt(request[1]), Integer.parseInt(request[2]));
        List<BattleAdaptor> listeners = new ArrayList<>();
        if (!TIMING) {
            listeners.addAll(List.of(new Pacer(), new Recorder()));
        }
        Link.stepper = Boolean.parseBoolean(request[8]) ? new Stepper() : null;
        if (Link.stepper != null) {
            listeners.add(Link.stepper);
        }
        listeners.add(new Seeder(Long.parseLong(request[3])));
        results = null;
        listeners.forEach(engine::addBattleListener);
        int rounds = Integer.parseInt(request[0]);
        engine.runBattle(new BattleSpecification(rounds, field, robots), request[9], true);
        listeners.forEach(engine::removeBattleListener);
        if (Link.stepper != null && Link.stepper.isAborted()) {
            Pipe.send(Frame.ABORT);
        } else if (results == null || results.length != 2) {
            Pipe.send(Frame.FAILED, "Robocode gave up the battle");
        } else {
            Pipe.send(Frame.RESULT, results[0].getScore(), results[1].getScore());
        }
    }

    /** The robot with this class and version, or else with this class, once its code has loaded. */
    private RobotSpecification find(String name, String version) {
        RobotSpecification found = null;
        for (RobotSpecification robot : engine.getLocalRepository()) {
            if (name.equals(robot.getClassName())
                    && (found == null || version.equals(robot.getVersion()))) {
                found = robot;
            }
        }
        if (found == null) {
            return null;
        }
        RobotSpecification[] loaded = engine.getLocalRepository(found.getNameAndVersion());
        return loaded.length == 1 ? loaded[0] : null;
    }

    @Override
    public void onRoundStarted(RoundStartedEvent event) {
        roundStart = System.nanoTime();
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        double seconds = (System.nanoTime() - roundStart) * 1e-9;
        flushLog();
        Pipe.send(Frame.ROUND, event.getTurns(), seconds);
    }

    /** What a robot's thread logs waits for the next message from the battle's. */
    static void flushLog() {
        Logger.logMessage("");
    }

    @Override
    public void onBattleCompleted(BattleCompletedEvent event) {
        results = event.getIndexedResults();
    }

    @Override
    public void onBattleMessage(BattleMessageEvent event) {
        Pipe.send(Frame.LOG, event.getMessage());
    }

    @Override
    public void onBattleError(BattleErrorEvent event) {
        Pipe.send(Frame.LOG, event.getError());
    }
}
