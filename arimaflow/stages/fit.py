"""The third stage: estimate the candidates, and weigh the models that result."""

from dataclasses import dataclass

import numpy as np

from arimaflow.data.models import Candidates, Members, Role, join, take
from arimaflow.data.ragged import Floats, Ints, mean_rows
from arimaflow.engines.protocol import engine_named
from arimaflow.stages.identify import Identified
from arimaflow.stages.preparation import Prepared
from arimaflow.stages.scales import Form

TRUST_IN_FIT = 1.2  # a candidate's weight falls as this power of its one-step variance, and faster when far behind
ROUNDING = 1e-10  # errors this small beside the series are all equally perfect


@dataclass(frozen=True, eq=False)
class Fitted:
    """The members of every series that has any, with weights that sum to 1 for each."""

    identified: Identified
    members: Members

    @property
    def prepared(self) -> Prepared:
        """The series that the members describe."""
        return self.identified.differenced.prepared


@np.errstate(all="ignore")
def fit(stage: Identified) -> Fitted:
    """Fit what `identify` proposed, and add the models that are kept from last night."""
    prepared, candidates, plan = stage.differenced.prepared, stage.candidates, stage.differenced.prepared.plan
    precise = plan.method != "average" and not plan.hurried
    members = _estimate(prepared, candidates, precise)
    members = take(members, (members.terms > members.parameters + 1) & np.isfinite(members.sigma))
    if plan.model.is_automatic:
        members = _weigh(_unflatter(members, prepared), candidates, prepared)
    if prepared.memory.kept.any():
        members = join([members, prepared.memory.members(prepared.design)])
    return Fitted(stage, members)


def _estimate(prepared: Prepared, candidates: Candidates, precise: bool) -> Members:
    """Smoothers, whose errors are too crude for a regression, keep the pilot's; so do models of fine-grained data."""
    engine, design, histories = engine_named(prepared.plan.engine), prepared.design, prepared.histories
    is_crude = (candidates.role != Role.SEARCHED) | prepared.plan.has_long_cycle
    borrows = (candidates.form == Form.ADJUSTED) & is_crude & design.slopes[candidates.series].any(axis=1)
    if not borrows.any():
        return engine.fit(histories, design.columns, candidates, precise)
    own = engine.fit(histories, design.columns, take(candidates, ~borrows), precise)
    effects = design.effects(np.arange(len(prepared.panel)), design.slopes, prepared.panel.lengths)
    borrowed = engine.fit(
        histories._replace(forms=histories.forms - effects),
        design.columns._replace(active=np.zeros_like(design.columns.active)),
        take(candidates._replace(slopes=np.zeros_like(candidates.slopes)), borrows),
        precise,
    )
    borrowed = borrowed._replace(
        candidate=np.flatnonzero(borrows)[borrowed.candidate],
        slopes=design.slopes[borrowed.series],
        slope_errors=np.pad(design.errors[borrowed.series], ((0, 0), (0, 1))),
        parameters=borrowed.parameters + np.count_nonzero(design.slopes[borrowed.series], axis=1),
    )
    return join([own._replace(candidate=np.flatnonzero(~borrows)[own.candidate]), borrowed])


def normalised(weights: Floats, groups: Ints) -> Floats:
    """Weights that sum to 1 within each group."""
    return weights / np.bincount(groups, weights)[groups]


def _unflatter(members: Members, prepared: Prepared) -> Members:
    """Correct the variance for the parameters and the seasonal pattern that were fitted to the same values."""
    own = np.where(members.form == Form.ADJUSTED, prepared.seasonality.self_weight[members.series], 0.0)
    inflation = members.terms / (members.terms - members.parameters) * (1 + own) / (1 - own)
    return members._replace(sigma=members.sigma * np.sqrt(inflation))


def _weigh(members: Members, candidates: Candidates, prepared: Prepared) -> Members:
    """Akaike weights within a candidate. Likelihoods of other scales and differences do not compare, so between
    candidates the prior is only tilted by the one-step variance on the plain scale."""
    aicc = np.minimum(members.aicc, 1e300)
    within = normalised(np.exp(-0.5 * _behind_best(aicc, members.candidate)), members.candidate)
    size = mean_rows(np.abs(prepared.histories.forms[Form.PLAIN]), prepared.panel.offsets)[members.series]
    on_plain_scale = members.sigma * np.where(members.form == Form.ROOT, 2 * np.sqrt(size), 1.0)
    log_variance = 2 * np.log(np.maximum(on_plain_scale / size, ROUNDING)) + members.parameters / members.terms
    of_candidate = np.bincount(members.candidate, within * log_variance).astype(float)[members.candidate]
    behind = _behind_best(of_candidate, members.series)
    relevance = 0.5 if prepared.plan.has_long_cycle else 1.0  # the next hour says less about the next day
    tilt = np.exp(-relevance * behind * (TRUST_IN_FIT + behind / 2))
    return members._replace(weight=normalised(within * candidates.prior[members.candidate] * tilt, members.series))


def _behind_best(scores: Floats, groups: Ints) -> Floats:
    best = np.full(groups.max(initial=0) + 1, np.inf)
    np.minimum.at(best, groups, scores)
    return scores - best[groups]
