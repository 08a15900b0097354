"""Learners for the tests, good and bad."""

import collections
import json
import os
import random
import time

import dollhouse


class Favourites:
    def __init__(self, rate=0.3):
        self.rate = rate
        self.liking = collections.defaultdict(lambda: 0.0)

    def propose(self, situation, seed):
        lots = random.Random(seed)
        liked = [link for link in sorted(situation.candidates) if self.of(situation, link) > 0.4]
        return situation.assemble(sorted(liked, key=lambda link: (-self.of(situation, link), lots.random())))

    def learn(self, lesson, seed):
        for link in lesson.situation.candidates if lesson.ideal is not None else ():
            key = self.key(lesson.situation, link)
            self.liking[key] += self.rate * ((link in lesson.ideal) - self.liking[key])

    def of(self, situation, link):
        return self.liking.get(self.key(situation, link), 0.0)

    def key(self, situation, link):
        return f"{situation.user} {situation.context.get('room')} {link}"


class AsJson(Favourites):
    def save(self):
        return json.dumps(self.liking)

    def load(self, saved):
        assert isinstance(saved, str)
        self.liking.update(json.loads(saved))


class Talkative(Favourites):
    def learn(self, lesson, seed):
        print("learned in home", lesson.situation.home)


class Crashes(Favourites):
    def learn(self, lesson, seed):
        if lesson.situation.time.hour == 8:
            raise ZeroDivisionError("too early")


class Hangs(Favourites):
    def propose(self, situation, seed):
        with open("hanging", "a") as file:
            print(os.getpid(), file=file)
        time.sleep(600)


class HangsInTheThirdHome(Hangs):
    def propose(self, situation, seed):
        hangs = situation.home == 2 and not os.path.exists("go-on")
        return (Hangs if hangs else Favourites).propose(self, situation, seed)


class Uniform:
    """Takes one provider for the first need, and says how likely that was."""

    learns_from_rewards = True

    def propose(self, situation, seed):
        links = situation.needs[0].links if situation.needs else []
        chosen = random.Random(seed).sample(links, min(1, len(links)))
        return dollhouse.Proposal(chosen, probability=1 / max(1, len(links)), confidence=0.5, memo={"of": len(links)})

    def learn(self, lesson, seed):
        assert lesson.probability == 1 / max(1, lesson.memo["of"])
