//! A run's figures in Prometheus's text format. No label holds a home, a resident or a device.

mod builder;

use prometheus::TextEncoder;
use prometheus::proto::{MetricFamily, MetricType, Quantile, Summary};

use self::builder::{Families, Labels, bare, count_from, label, labelled};
use crate::assembly::{Feedback, Time};
use crate::engine::Engagement;
use crate::guard::{GuardMode, Setup};
use crate::monitor::{AlertKind, Diagnosis, LinkCounts, Severity};
use crate::results::{LiveStatus, RunStatus};
use crate::stats::NORMAL_95;
use crate::words::Word;

pub(crate) fn metrics(status: &RunStatus, setup: &Setup) -> String {
    let mut now = families(status, setup);
    if let Some((_, origin)) = &status.origin {
        for earlier in families(origin, setup) {
            if let Some(family) = now.iter_mut().find(|it| it.name() == earlier.name()) {
                count_from(&earlier, family);
            }
        }
    }
    TextEncoder::new().encode_to_string(&now).expect("every family has a name and a sample")
}

pub(super) fn families(status: &RunStatus, setup: &Setup) -> Vec<MetricFamily> {
    let mut families = Families::default();
    families.operations(status, setup);
    families.guard(status);
    families.performance(status);
    families.acceptance(status);
    families.features(status);
    families.bias(status);
    families.residents(status);
    families.production(status);
    families.0
}

impl Families {
    fn operations(&mut self, status: &RunStatus, setup: &Setup) {
        let (tally, homes) = (&status.totals.tally, || status.running.iter());
        let info = vec![
            ("version", env!("CARGO_PKG_VERSION").to_owned()),
            ("learner", setup.learner.name().to_owned()),
            ("seed", setup.seed.to_string()),
            ("guard", setup.guard_mode(GuardMode::On).to_string()),
        ];
        self.gauge("run_info", "Always 1; its labels describe the run.", [(info, 1.0)]);
        self.gauge("fleet", "1 if the run has more than one home.", bare(Some(status.is_fleet.into())));
        self.gauge(
            "live",
            "1 if the run follows a live stream, or is a guard in a product.",
            bare(Some(status.live.is_some().into())),
        );
        self.gauge(
            "counters_start_timestamp_seconds",
            "When the counters were at zero, unless they go on from an earlier run's.",
            bare(status.origin.as_ref().map(|(time, _)| time.unix() as f64)),
        );
        self.gauge("run_finished", "1 once the run has ended.", bare(Some(status.is_over.into())));
        self.gauge(
            "false_alarm_budget",
            "The false warnings allowed for each home-year.",
            bare(Some(setup.budget.false_alarms)),
        );
        self.count("homes_finished_total", "Homes that have run to their end.", status.totals.homes);
        self.count("cycles_total", "Cycles served.", tally.cycles);
        self.count("home_seconds_total", "Time lived, by the homes' own clocks.", tally.home_seconds);
        let seconds = |time: Option<Time>| time.map(|time| time.unix() as f64);
        let clock = homes().filter_map(|home| seconds(home.clock)).reduce(f64::min);
        self.gauge(
            "home_clock_timestamp_seconds",
            "The clock of the home that is furthest behind.",
            bare(clock),
        );
        let lesson = homes().filter_map(|home| seconds(home.last_lesson)).reduce(f64::min);
        self.gauge(
            "last_lesson_timestamp_seconds",
            "The home's time at the stalest model's last lesson.",
            bare(lesson),
        );
        let model = tally.gauges.model_bytes;
        self.gauge(
            "model_size_bytes",
            "The largest of the homes' latest snapshots.",
            bare(model.map(|it| it as f64)),
        );
        let memory = homes().filter_map(|home| home.memory.bytes()).max();
        self.gauge(
            "learner_memory_bytes",
            "Resident memory of the largest learner process.",
            bare(memory.map(|it| it as f64)),
        );
        let is_growing = memory.map(|_| homes().any(|home| home.memory.growth().is_some()).into());
        self.gauge(
            "learner_memory_growing",
            "1 if a learner process has doubled since its warm-up.",
            bare(is_growing),
        );
        self.count(
            "learner_failures_total",
            "Crashes, time-outs, errors and invalid proposals.",
            tally.learner_failures,
        );
        self.count("invalid_proposals_total", "Proposals that could not be served.", tally.invalid_proposals);
        self.latency(status);
    }

    fn latency(&mut self, status: &RunStatus) {
        let timed = status.totals.latency.by_call().into_iter().map(|(op, latency)| {
            let quantile = |share: f64| {
                let mut quantile = Quantile::default();
                quantile.set_quantile(share);
                quantile.set_value(latency.quantile(share)?);
                Some(quantile)
            };
            let mut summary = Summary::default();
            summary.set_sample_count(latency.count());
            summary.set_sample_sum(latency.total.as_secs_f64());
            summary.set_quantile([0.5, 0.9, 0.99, 0.999].into_iter().filter_map(quantile).collect());
            let mut metric = labelled(label("op", op));
            metric.set_summary(summary);
            metric
        });
        self.push(
            "learner_latency_seconds",
            "Time that calls to the learner took.",
            MetricType::SUMMARY,
            timed.collect(),
        );
    }

    fn guard(&mut self, status: &RunStatus) {
        let tally = &status.totals.tally;
        // Every series starts at zero, or the increase that its first alert makes would go unseen.
        let kinds = AlertKind::ALL
            .iter()
            .flat_map(|&kind| Severity::ALL.iter().map(move |&severity| (kind, severity)));
        let of_kind = |(kind, severity): (AlertKind, Severity)| {
            [label("kind", kind), label("severity", severity)].concat()
        };
        self.counter(
            "alerts_total",
            "Alerts opened.",
            kinds.map(|key| (of_kind(key), tally.alerts.get(&key).map_or(0.0, |&it| it as f64))),
        );
        let open = tally.gauges.open_alerts.iter().map(|(&(kind, severity, why), &count)| {
            ([of_kind((kind, severity)), label("diagnosis", why)].concat(), count as f64)
        });
        self.gauge("alerts_open", "Alerts that are open now.", open);
        let diagnosed = Diagnosis::ALL
            .iter()
            .map(|why| (label("diagnosis", why), tally.diagnoses.get(why).map_or(0.0, |&it| it as f64)));
        self.counter("diagnoses_total", "Ended alerts, by their last diagnosis.", diagnosed);
        self.count("rollbacks_total", "Snapshots restored because they did better.", tally.rollbacks);
        self.count("snapshots_total", "Snapshots taken.", tally.snapshots);
        self.count("restarts_total", "Restarts of a failed learner.", tally.restarts);
        self.count(
            "trial_cycles_total",
            "Cycles served by a snapshot that was on trial or pinned.",
            tally.trial_cycles,
        );
        self.count("fallback_cycles_total", "Cycles served by the fixed rules.", tally.fallback_cycles);
        self.count("blocked_links_total", "Links that a limit kept from being served.", tally.blocked_links);
        self.count(
            "forbidden_links_total",
            "Links that were served although a limit forbids them.",
            tally.forbidden_links,
        );
    }

    fn performance(&mut self, status: &RunStatus) {
        let (tally, observed) = (&status.totals.tally, &status.totals.tally.observed);
        let answers = Feedback::WORDS
            .into_iter()
            .zip(observed.feedback)
            .map(|(word, count)| (label("feedback", word), count as f64));
        self.counter("feedback_total", "Feedback received.", answers);
        self.counter(
            "judged_total",
            "Feedback to judge by, with silence counted as far as it means consent.",
            bare(Some(observed.judged())),
        );
        self.counter(
            "judged_jaccard_total",
            "The sum of Jaccard similarity over that feedback, at the least: a rejection or a rating adds nothing.",
            bare(Some(observed.jaccard.sum)),
        );
        self.counter(
            "links_total",
            "Links proposed, wanted, and both, by feedback.",
            links(Vec::new(), observed.links),
        );
        let worst =
            || status.totals.worst_homes.0.iter().zip(1..).map(|(entry, rank)| (label("rank", rank), entry));
        self.gauge(
            "worst_home_number",
            "The numbers of the homes with the lowest quality.",
            worst().map(|(rank, it)| (rank, it.home as f64)),
        );
        self.gauge(
            "worst_home_jaccard_ratio",
            "Their quality, against the truth where there is one; or the least that it can be.",
            worst().map(|(rank, it)| (rank, it.jaccard)),
        );
        self.gauge(
            "worst_home_acceptance_ratio",
            "Their acceptance, where they are ranked by that.",
            worst().filter_map(|(rank, it)| Some((rank, it.acceptance?))),
        );
        let recent = tally
            .gauges
            .readings
            .recent
            .iter()
            .filter_map(|(measure, mean)| Some((label("measure", measure), mean.get()?)));
        self.gauge(
            "recent_ratio",
            "Each measure over the recent past, as the mean of the running homes.",
            recent,
        );
        self.counter(
            "recoveries_total",
            "Drops in quality that have ended.",
            bare(Some(observed.recovery_feedbacks.count)),
        );
        self.counter(
            "recovery_feedbacks_total",
            "Feedbacks that those drops lasted.",
            bare(Some(observed.recovery_feedbacks.sum)),
        );
        let truth = Some(tally.true_jaccard).filter(|truth| truth.count > 0.0);
        self.counter(
            "true_cycles_total",
            "Cycles graded against the truth, which production never has.",
            bare(truth.map(|it| it.count)),
        );
        self.counter(
            "true_jaccard_total",
            "The sum of Jaccard similarity to the truth, which production never has.",
            bare(truth.map(|it| it.sum)),
        );
        let best = Some(tally.best).filter(|best| best.count > 0.0);
        self.counter(
            "best_cycles_total",
            "Simulated cycles on which an oracle was graded too.",
            bare(best.map(|it| it.count)),
        );
        self.counter(
            "best_jaccard_total",
            "The sum of its Jaccard similarity, which is the best possible.",
            bare(best.map(|it| it.sum)),
        );
    }

    fn acceptance(&mut self, status: &RunStatus) {
        let (tally, observed) = (&status.totals.tally, &status.totals.tally.observed);
        self.counter(
            "answers_total",
            "Cycles that have a reward.",
            bare(Some(observed.answers.rewards.count)),
        );
        self.counter("reward_total", "The sum of those rewards.", bare(Some(observed.answers.rewards.sum)));
        let figures = tally.acceptance().zip(tally.answers.rewards.share_interval());
        let bounds = figures
            .into_iter()
            .flat_map(|(mean, [low, high])| [("low", low), ("estimate", mean), ("high", high)]);
        self.gauge(
            "acceptance_ratio",
            "The mean reward so far, with its 95% interval.",
            bounds.map(|(bound, value)| (label("bound", bound), value)),
        );
        self.gauge(
            "acceptance_leads",
            "1 if the feedback says too seldom what was wanted to give a Jaccard similarity.",
            bare(Some(observed.acceptance_leads().into())),
        );
        self.counter(
            "judged_jaccard_most_total",
            "The most that the sum of Jaccard similarity can be, over the feedback to judge by.",
            bare(Some(observed.jaccard.sum + observed.answers.ceiling)),
        );
    }

    fn features(&mut self, status: &RunStatus) {
        let fields = || {
            status.totals.tally.observed.fields.iter().map(|(field, counts)| (label("field", field), counts))
        };
        self.counter(
            "feature_values_total",
            "Readings of each context field.",
            fields().map(|(field, it)| (field, it.values as f64)),
        );
        self.counter(
            "feature_missing_total",
            "Readings that were missing.",
            fields().map(|(field, it)| (field, it.missing as f64)),
        );
        self.counter(
            "feature_never_seen_total",
            "Words never seen before.",
            fields().map(|(field, it)| (field, it.never_seen as f64)),
        );
        self.counter(
            "feature_out_of_range_total",
            "Numbers far outside their range.",
            fields().map(|(field, it)| (field, it.out_of_range as f64)),
        );
        let drift = status
            .totals
            .tally
            .gauges
            .readings
            .drift
            .iter()
            .map(|(field, &(score, _))| (label("field", field), score));
        self.gauge(
            "feature_drift_ratio",
            "Evidence of a shift, in the worst running home; 1 raises an alert.",
            drift,
        );
    }

    fn bias(&mut self, status: &RunStatus) {
        let observed = &status.totals.tally.observed;
        let groups = || observed.groups.iter().map(|(group, counts)| (label("group", group), counts));
        self.counter(
            "group_judged_total",
            "Feedback to judge by, for each declared group.",
            groups().map(|(group, it)| (group, it.judged())),
        );
        self.counter(
            "group_jaccard_total",
            "The sum of Jaccard similarity over that feedback, at the least.",
            groups().map(|(group, it)| (group, it.jaccard.sum)),
        );
        self.counter(
            "group_answers_total",
            "Cycles that have a reward.",
            groups().map(|(group, it)| (group, it.answers.rewards.count)),
        );
        self.counter(
            "group_reward_total",
            "The sum of those rewards.",
            groups().map(|(group, it)| (group, it.answers.rewards.sum)),
        );
        self.counter(
            "group_corrections_total",
            "Corrections and rejections.",
            groups().map(|(group, it)| (group, it.corrections)),
        );
        let bounds = status.totals.tally.gauges.readings.widest_gap.iter().flat_map(|gap| {
            let group = label("group", format!("{}={}", gap.attribute, gap.group));
            let bound = move |(name, z): (&str, f64)| {
                ([group.clone(), label("bound", name)].concat(), gap.size + z * gap.standard_error)
            };
            [("low", -NORMAL_95), ("estimate", 0.0), ("high", NORMAL_95)].map(bound)
        });
        self.gauge(
            "group_gap_ratio",
            "How far the worst group trails the rest over four weeks, with its 95% interval.",
            bounds,
        );
        let kinds = observed.kinds.iter().flat_map(|(kind, &counts)| links(label("kind", kind), counts));
        self.counter("kind_links_total", "Links to each kind of device.", kinds);
        let sliced = groups().flat_map(|(group, it)| {
            it.kinds
                .iter()
                .flat_map(move |(kind, &counts)| links([group.clone(), label("kind", kind)].concat(), counts))
        });
        self.counter(
            "group_kind_links_total",
            "Links to each kind of device, for each declared group.",
            sliced,
        );
    }

    fn residents(&mut self, status: &RunStatus) {
        let tally = &status.totals.tally;
        let all = Vec::from_iter((tally.engagement.wishes > 0).then_some((Labels::new(), tally.engagement)));
        let groups = tally.group_engagement.iter().map(|(group, &it)| (label("group", group), it)).collect();
        for (prefix, whose, series) in [("", "", all), ("group_", ", for each declared group", groups)] {
            let samples = |count: fn(Engagement) -> u64| {
                series.iter().map(move |(labels, it)| (labels.clone(), count(*it) as f64))
            };
            let mut counter = |name: &str, help: &str, count| {
                self.counter(&format!("{prefix}{name}_total"), &format!("{help}{whose}."), samples(count));
            };
            counter("wishes", "Wishes of simulated residents, asked for or not", |it| it.wishes);
            counter("requests", "The wishes that were asked for", |it| it.requests);
            counter("trained_requests", "Requests for what a resident had grown used to", |it| it.trained);
            counter("residents", "Simulated residents, guests aside", |it| it.residents);
            counter("residents_stopped", "Those who have ever stopped using it", |it| it.stopped);
            let help = format!("Those who have not come back, in finished homes too{whose}.");
            self.gauge(&format!("{prefix}residents_away"), &help, samples(|it| it.away));
        }
    }

    fn production(&mut self, status: &RunStatus) {
        let (tally, shadow) = (&status.totals.tally, &status.totals.tally.shadow);
        let live = |count: u64| bare(status.live.map(|_| count as f64));
        let LiveStatus { homes, bad_lines, repeated_lines, damaged_homes, saving } =
            status.live.unwrap_or_default();
        self.counter(
            "bad_lines_total",
            "Lines of a live stream that were skipped, or calls refused.",
            live(bad_lines),
        );
        self.counter("repeated_lines_total", "Lines with an id that were sent twice.", live(repeated_lines));
        self.count(
            "stray_answers_total",
            "Late answers that found no waiting cycle, or that repeat the last.",
            tally.stray_answers,
        );
        self.gauge("homes_watched", "The homes of a live stream or of a guard.", live(homes));
        self.gauge("homes_in_memory", "Those that are in memory now.", live(status.running.len() as u64));
        self.gauge(
            "homes_damaged",
            "Those whose records cannot be read, and that are served nothing.",
            live(damaged_homes),
        );
        self.gauge("cycles_waiting", "Cycles that wait for late feedback.", live(tally.gauges.waiting));
        self.gauge(
            "state_save_failing",
            "1 if the last try at saving the state failed.",
            bare(saving.map(|(has_failed, _)| has_failed.into())),
        );
        self.gauge(
            "state_saved_timestamp_seconds",
            "A crash would lose nothing from before this time.",
            bare(saving.and_then(|(_, saved)| Some(saved?.unix() as f64))),
        );
        if shadow.cycles() > 0 {
            let outcomes = [
                ("same", shadow.same),
                ("better", shadow.better),
                ("level", shadow.level),
                ("worse", shadow.worse),
                ("unjudged", shadow.unjudged.count as u64),
            ];
            let outcomes = outcomes.map(|(outcome, count)| (label("outcome", outcome), count as f64));
            self.counter(
                "shadow_cycles_total",
                "Cycles, by how the learner's proposal compares with what production served.",
                outcomes,
            );
            let bounds =
                shadow.bounds().into_iter().flat_map(|bounds| ["low", "high"].into_iter().zip(bounds));
            let bounds = bounds.map(|(name, lead)| (label("bound", name), lead));
            self.gauge(
                "shadow_lead_ratio",
                "The least and the most by which it can lead production, over all cycles.",
                bounds,
            );
        }
    }
}

fn links(labels: Labels, counts: LinkCounts) -> [(Labels, f64); 3] {
    let by_status = [("proposed", counts.proposed), ("wanted", counts.wanted), ("both", counts.both)];
    by_status.map(|(status, count)| ([labels.clone(), label("status", status)].concat(), count))
}
