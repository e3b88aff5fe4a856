package robocode.retro;

/**
 * The one call that the host adds to the robot API. It lives under "robocode" because newer
 * sandboxes let a robot use no other class of its host.
 */
public final class Link {
    static final String PROXY = "retro.Proxy";

    /** Of the running battle, if an environment steps it. */
    static volatile Stepper stepper;

    private Link() {}

    static boolean isProxy(String robot) {
        // A star marks a robot that is not in a jar, and a number follows for two of a kind.
        return robot.startsWith(PROXY + "*") || robot.equals(PROXY) || robot.startsWith(PROXY + " (");
    }

    /** Hands Python a percept, whose first two values this fills in, and returns the command. */
    public static double[] exchange(int tick, double[] percept) {
        // The engine names a robot's thread group after it, and numbers two of a kind.
        String caller = Thread.currentThread().getThreadGroup().getName();
        if (!isProxy(caller)) {
            throw new SecurityException("only " + PROXY + " may use the link");
        }
        percept[0] = caller.endsWith("(2)") ? 1 : 0;
        percept[1] = tick;
        return stepper == null ? Pipe.exchange(percept).values() : stepper.exchange(percept);
    }
}
