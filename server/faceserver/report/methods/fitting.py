"""How each person's answers were modelled and checked."""

from collections import Counter

from facecommon import __version__
from faceserver.analysis import conduct, evidence, surface
from faceserver.analysis.findings import Findings
from faceserver.files.words import counted, listed, was
from faceserver.preference import ModelSpec

_PRIORS = {
    "rbf": "a zero mean and an RBF-ARD kernel",
    "rbf-trend": "an RBF-ARD kernel plus a polynomial trend that leans slightly towards the average face",
    "rbf-trend-neutral": "an RBF-ARD kernel plus a polynomial trend",
}
_INFERENCE = {
    "laplace": "the Laplace approximation",
    "expectation-propagation": "expectation propagation (Minka, 2001)",
}


def model_paragraph(findings: Findings) -> str:
    sentences = [
        "Each participant's utility function was estimated from their main trials by Gaussian-process preference "
        "learning (Chu & Ghahramani, 2005)."
    ]
    specs = list(dict.fromkeys(run.fitting.spec for run in findings.runs))
    for spec in specs:
        subject = "The model"
        if len(specs) > 1:
            people = {run.participant for run in findings.runs if run.fitting.spec == spec}
            subject = f"For {counted(len(people), 'participant')}, the model"
        sentences += _model(subject, spec, findings)
    sentences.append("Hyperparameters maximised the marginal likelihood under log-normal priors.")
    if any(run.fitting.prior is not None for run in findings.runs):
        sentences.append(
            "A prior from an earlier study's participants, which gives way for a person unlike them, helped to choose "
            "the faces and to estimate each person's own results. Whatever compares people was fitted without it."
        )
    sentences.append(
        "A person's best point is the maximum of their posterior mean, with 90% intervals from posterior draws. "
        "A component's importance is its total Sobol index, averaged with a quadratic model in which only some "
        "components matter, as far as the answers favour that."
    )
    if any(result.grid.sampled for results in findings.results.values() for result in results):
        sentences.append(f"Quartiles of utility come from {surface.SAMPLE_SIZE:,} sampled points of a regular grid.")
    sentences.append(f"The analysis used facelab {__version__}.")
    return " ".join(sentences)


def _model(subject: str, spec: ModelSpec, findings: Findings) -> list[str]:
    trials = [trial for run in findings.runs if run.fitting.spec == spec for trial in run.trials]
    faces = {trial.format.faces for trial in trials}
    likelihoods = []
    if 2 in faces:
        likelihoods.append("a probit likelihood for pairs")
    if max(faces) > 2:
        likelihoods.append("Thurstone's likelihood for choices among several")
    if 1 in faces:
        likelihoods.append(
            "an ordinal probit likelihood for ratings, with each person's own use of the scale and drift"
        )
    lapses = "" if spec.likelihood == "probit" else ", allowing for 2% lapses"
    sentences = [
        f"{subject} had {_PRIORS[spec.prior]}, and was fitted by {_INFERENCE[spec.inference]}.",
        f"It had {listed(likelihoods)}{lapses}.",
    ]
    has_times = any(trial.format.faces == 2 and trial.decision_time_s for trial in trials)
    if spec.uses_times and has_times:
        sentences.append(
            "Response times to pairs counted as far as that person's times proved to tell close calls from clear "
            "ones; trials that were interrupted or shown twice gave none."
        )
    else:
        sentences.append("It did not use response times.")
    return sentences


def quality_paragraph(findings: Findings) -> str:
    faces = {trial.format.faces for run in findings.runs for trial in run.trials}
    rules = ["a lack of such evidence"]
    if max(faces) > 1:
        rules.append(
            f"a liking for one place on the screen (over {conduct.PLACE_EXCESS * 100:.0f} points above an even share, "
            f"binomial p < {conduct.PLACE_P})"
        )
    if 1 in faces:
        rules.append(f"over {conduct.ONE_LEVEL_SHARE:.0%} of ratings on one level")
    rules.append(f"over {conduct.FAST_SHARE:.0%} of answers under {conduct.FAST_S * 1000:.0f} ms")
    rules.append(f"over {conduct.TIMEOUT_SHARE:.0%} timeouts")
    rules.append(f"over {conduct.INTERRUPTED_SHARE:.0%} of trials interrupted")
    if any(result.quality.conduct.small.of for results in findings.results.values() for result in results):
        rules.append(f"faces below the smallest size allowed in over {conduct.SMALL_SHARE:.0%} of trials")
    if any(result.quality.conduct.caught.of for results in findings.results.values() for result in results):
        rules.append(f"missing at least {conduct.CATCH_SHARE:.0%} of the catch trials")
    return (
        "Evidence of a preference was tested on predictions that the model made before each main and validation "
        "answer, less what the options' familiarity would explain "
        f"(one-sided, α = {evidence.ALPHA}). Participants were flagged for {listed(rules)}. {_flagged(findings)}"
    )


def _flagged(findings: Findings) -> str:
    raised = set()
    for results in findings.results.values():
        for result in results:
            flags = result.quality.evidence.flags + result.quality.conduct.flags
            raised |= {(flag, result.run.participant) for flag in flags}
    if not raised:
        return "Nobody who was analysed met these rules."
    people = len({participant for _, participant in raised})
    reasons = Counter(flag for flag, _ in raised)
    details = "; ".join(f"{flag}: {count}" for flag, count in sorted(reasons.items()))
    return f"{counted(people, 'participant')} met these rules ({details}) and {was(people)} kept in the analysis."
