"""Evaluating Improve: it starts afresh within each episode."""

from dataclasses import replace

import numpy as np
import torch

from helagui.core.base.files import digest
from helagui.core.base.progress import Listener, current_listener, listening, report
from helagui.core.classify.method import Method
from helagui.core.data.dataset import Dataset
from helagui.core.data.episodes import Protocol
from helagui.core.evaluation.bench import Bench
from helagui.core.evaluation.evaluate import record
from helagui.core.evaluation.feature_table import FeatureTable, prepared_for_data
from helagui.core.evaluation.planning import plan_evaluation
from helagui.core.evaluation.results import Result
from helagui.core.features.encoder import Encoder
from helagui.core.features.improved import ImprovedEncoder
from helagui.core.features.network import Features
from helagui.core.improving.improver import Improver
from helagui.core.improving.members import load_members
from helagui.core.runs.improvements import Material, Recipe


def evaluate_improve(
    dataset: Dataset,
    recipe: Recipe | None = None,
    protocol: Protocol | None = None,
    transductive: bool = True,
    head: str | None = None,
) -> Result:
    """The recipe's minutes are for each episode. If `transductive`, its queries are the pile."""
    recipe = recipe or Recipe()
    members = load_members(recipe)
    plan = plan_evaluation(
        dataset, members[0].card, protocol or Protocol(episodes=recipe.usual_episodes)
    )
    bench = Bench(FeatureTable.of(plan.dataset, members[0]), plan.protocol)
    members[0] = prepared_for_data(members[0], plan.dataset)
    method = Method.of(members[0], head)
    predicted = np.empty(bench.episodes.queries.shape, np.int16)
    for number in range(len(predicted)):
        stage = f"Improving in episode {number + 1:,} of {len(predicted):,}"
        report(stage, number, len(predicted))
        with listening(_as_stage(stage, number, len(predicted))):
            support, queries = (
                [[plan.dataset.items[position].ref for position in way] for way in part[number]]
                for part in (bench.episodes.support, bench.episodes.queries)
            )
            recipe, predicted[number] = _episode(
                members, method, recipe, support, queries, transductive
            )
    result = record(bench, members[0], method, predicted)
    marked = result.summary.but(
        encoder_title=_title(members, recipe, transductive),
        encoder_fingerprint=digest(
            *(own.fingerprint for own in members),
            recipe.but(minutes=0, device="auto").text(),
            str(transductive),
        ),
        pretrained_on=" and ".join(filter(None, (own.card.pretrained_on for own in members))),
        transductive=transductive or result.summary.transductive,
    )
    return replace(result, summary=marked)


def _episode(
    members: list[Encoder],
    method: Method,
    recipe: Recipe,
    support: list[list[str]],
    queries: list[list[str]],
    transductive: bool,
) -> tuple[Recipe, np.ndarray]:
    """The way chosen for each query, and the recipe with the steps that later episodes take too."""
    asked = [ref for way in queries for ref in way]
    material = Material(
        classes={str(way): tuple(refs) for way, refs in enumerate(support)},
        pile=tuple(sorted(asked, key=digest)) if transductive else (),  # In no class's order.
    )
    improver = Improver(members, material, recipe, members[0].options)
    steps = 0
    if tuner := improver.tuner():
        for steps, total, _ in improver.tune(tuner, 0, recipe.steps):
            report("Tuning", steps, total or 0)
    encoder = ImprovedEncoder("", improver.learnt(tuner))
    examples, rows = (encoder.rows_in_passing(refs) for refs in (material.examples, asked))
    logits = method.fit(Features(examples), improver.labels, rows)(rows)
    return recipe.but(steps=steps), torch.argmax(logits, 1).view(len(queries), -1).numpy()


def _as_stage(stage: str, number: int, count: int) -> Listener:
    """The work within an episode can be cancelled, but only the episodes are counted."""
    outer = current_listener()
    return lambda *_: outer(stage, number, count) if outer else None


def _title(members: list[Encoder], recipe: Recipe, transductive: bool) -> str:
    notes = [f"{recipe.steps} steps" if recipe.steps else "no tuning"]
    if recipe.steps and recipe.objective != Recipe().objective:
        notes.append(recipe.objective)
    if transductive:
        notes.append("transductive")
    encoders = " + ".join(own.card.title for own in members)
    return f"{encoders} + Improve ({', '.join(notes)})"
