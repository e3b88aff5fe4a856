package robocode.retro;

import java.util.Random;
import java.util.SplittableRandom;
import robocode.control.RandomFactory;
import robocode.control.events.BattleAdaptor;
import robocode.control.events.RoundEndedEvent;

/** Seeds each round anew, so that its start does not depend on how the rounds before it went. */
final class Seeder extends BattleAdaptor {
    private final SplittableRandom seeds;
    private final Random mathRandom;

    Seeder(long seed) throws ClassNotFoundException {
        seeds = new SplittableRandom(seed);
        Class<?> holder = Class.forName("java.lang.Math$RandomNumberGeneratorHolder");
        mathRandom = (Random) Peer.read(holder, "randomNumberGenerator");
        seedRound();
    }

    @Override
    public void onRoundEnded(RoundEndedEvent event) {
        new Peer(0).forgetPosition();
        new Peer(1).forgetPosition();
        seedRound();
    }

    private void seedRound() {
        mathRandom.setSeed(seeds.nextLong());
        RandomFactory.getRandom().setSeed(seeds.nextLong());
    }
}
