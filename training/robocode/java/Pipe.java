package robocode.retro;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Frames to and from Python over stdout and stdin, as wire.py describes them. */
final class Pipe {
    /** The same names, in the same order, as Frame in wire.py. */
    enum Frame {
        READY, PERCEPT, COMMAND, BATTLE, TANKS, SHOTS, ROUND, RESULT, LOG, HUNG, FAILED, STATE,
        NEXT_ROUND, ABORT
    }

    /** A frame from Python. */
    static final class Reply {
        final Frame frame;
        private final byte[] payload;

        Reply(Frame frame, byte[] payload) {
            this.frame = frame;
            this.payload = payload;
        }

        double[] values() {
            double[] values = new double[payload.length / Double.BYTES];
            ByteBuffer.wrap(payload).order(ByteOrder.LITTLE_ENDIAN).asDoubleBuffer().get(values);
            return values;
        }

        String text() {
            return new String(payload, StandardCharsets.UTF_8);
        }
    }

    private static final long PATIENCE_SECONDS = 120;

    private static final FileOutputStream OUT = new FileOutputStream(FileDescriptor.out);
    private static final DataInputStream IN =
            new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
    private static volatile boolean reading;
    private static volatile boolean closed;
    private static volatile long silentSeconds;

    private Pipe() {}

    /**
     * Takes stdout for the frames. The JVM ends if the engine ever stops making progress, or, after
     * running `tidyUp`, if Python has gone.
     */
    static void open(Runnable tidyUp) {
        System.setOut(System.err);
        new Thread(() -> watch(tidyUp), "Watchdog").start();
    }

    static void send(Frame frame, double... values) {
        ByteBuffer buffer = header(frame, Double.BYTES * values.length);
        buffer.asDoubleBuffer().put(values);
        write(buffer);
    }

    static void send(Frame frame, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        write(header(frame, bytes.length).put(bytes));
    }

    /** One percept out and its command back, with no other seat's frame in between. */
    static synchronized Reply exchange(double[] percept) {
        send(Frame.PERCEPT, percept);
        return receive();
    }

    static boolean isClosed() {
        return closed;
    }

    static void noteProgress() {
        silentSeconds = 0;
    }

    static Reply receive() {
        reading = true;
        try {
            Frame frame = Frame.values()[Integer.reverseBytes(IN.readInt())];
            byte[] payload = new byte[Integer.reverseBytes(IN.readInt())];
            IN.readFully(payload);
            return new Reply(frame, payload);
        } catch (IOException gone) {
            throw hangUp();
        } finally {
            reading = false;
        }
    }

    private static ByteBuffer header(Frame frame, int length) {
        ByteBuffer buffer = ByteBuffer.allocate(2 * Integer.BYTES + length);
        return buffer.order(ByteOrder.LITTLE_ENDIAN).putInt(frame.ordinal()).putInt(length);
    }

    private static synchronized void write(ByteBuffer buffer) {
        noteProgress();
        try {
            OUT.write(buffer.array());
        } catch (IOException gone) {
            throw hangUp();
        }
    }

    /** Python has gone. A robot's thread may not end the JVM, so the watchdog does. */
    private static Error hangUp() {
        closed = true;
        return new Error("the pipe to Python is closed");
    }

    private static void watch(Runnable tidyUp) {
        while (!closed) {
            LockSupport.parkNanos(TimeUnit.SECONDS.toNanos(1));
            silentSeconds = reading ? 0 : silentSeconds + 1;
            if (silentSeconds > PATIENCE_SECONDS) {
                throw Host.quit("the engine made no progress for " + PATIENCE_SECONDS + " s");
            }
        }
        try {
            tidyUp.run();
        } finally {
            Runtime.getRuntime().halt(1);
        }
    }
}
