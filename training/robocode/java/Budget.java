package robocode.retro;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.HashMap;
import java.util.Map;

/**
 * The time that a robot may still take in one round. It is charged the CPU time of its threads, and
 * the time for which they all sleep, but never the time for which they wait for a busy processor.
 *
 * <p>Unused time carries over, because on a busy machine the JIT compiler falls behind, and single
 * turns take many times their usual CPU time.
 */
final class Budget {
    private static final long TURN_NANOS = 10_000_000;
    private static final long MOST_SAVED_NANOS = 100 * TURN_NANOS;
    /** The engine allows as many turns' time for a robot to start. */
    private static final long START_NANOS = 300 * TURN_NANOS;
    private static final int MOST_THREADS = 16;
    private static final ThreadMXBean CLOCKS = ManagementFactory.getThreadMXBean();

    private final ThreadGroup group;
    private Map<Long, Long> cpuTimes = new HashMap<>();
    private long left = START_NANOS;
    private int tick;

    Budget(ThreadGroup group) {
        this.group = group;
    }

    /** Whether any time is left at this tick, after the engine has waited this much longer. */
    @SuppressWarnings("deprecation")
    boolean allows(int now, long waitedNanos) {
        Thread[] threads = new Thread[MOST_THREADS];
        Map<Long, Long> before = cpuTimes;
        cpuTimes = new HashMap<>();
        long used = 0;
        boolean asleep = true;
        for (int i = group.enumerate(threads) - 1; i >= 0; i--) {
            long id = threads[i].getId();
            long time = CLOCKS.getThreadCpuTime(id);
            cpuTimes.put(id, time);
            used += Math.max(0, time - before.getOrDefault(id, 0L));
            asleep &= threads[i].getState() != Thread.State.RUNNABLE;
        }
        left += (now - tick) * TURN_NANOS - (asleep ? Math.max(used, waitedNanos) : used);
        if (now > 0) {
            left = Math.min(left, MOST_SAVED_NANOS);
        }
        tick = now;
        return left > 0;
    }
}
