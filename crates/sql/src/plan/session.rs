//! How DataFusion is set up for a plan.

use std::sync::{Arc, LazyLock};

use datafusion::execution::{SessionState, SessionStateBuilder};
use datafusion::optimizer::{Optimizer, OptimizerRule};
use datafusion::prelude::SessionConfig;

use crate::run::Resources;

#[derive(Clone, Copy)]
pub(super) struct Style {
    /// On one core.
    pub(super) is_serial: bool,
    /// Many times, perhaps at once.
    pub(super) is_repeated: bool,
    /// With only those operators that can spill.
    pub(super) is_frugal: bool,
    /// Whether a join holds so many rows that each core should build a table of its own.
    pub(super) has_large_join: bool,
    /// Whether some column is too large once those that it reads are written out.
    pub(super) has_chain: bool,
}

/// The first would undo our order of joins. The others rewrite what our plans never hold.
const UNWANTED: [&str; 9] = [
    "eliminate_cross_join",
    "decorrelate_lateral_join",
    "decorrelate_predicate_subquery",
    "extract_leaf_expressions",
    "push_down_leaf_projections",
    "replace_distinct_aggregate",
    "rewrite_set_comparison",
    "scalar_subquery_to_join",
    "unions_to_filter",
];

static RULES: LazyLock<Vec<Arc<dyn OptimizerRule + Send + Sync>>> = LazyLock::new(|| {
    Optimizer::new().rules.into_iter().filter(|rule| !UNWANTED.contains(&rule.name())).collect()
});

pub(super) fn session(resources: &Resources, style: Style) -> SessionState {
    let mut config = SessionConfig::new()
        .with_batch_size(if style.is_frugal { 256 } else { 8192 })
        .with_create_default_catalog_and_schema(false)
        .with_extension(Arc::clone(&resources.control));
    let options = config.options_mut();
    options.optimizer.repartition_joins = style.has_large_join || style.is_frugal;
    options.optimizer.join_reordering = false;
    // A join's keys index an array, however sparse they are, if that fits a core's cache.
    options.execution.perfect_hash_join_small_build_threshold = 256 << 10;
    if style.is_frugal {
        options.optimizer.prefer_hash_join = false;
        // DataFusion plans a join that sorts only for several partitions.
        options.execution.target_partitions = 2;
        options.execution.sort_spill_reservation_bytes = 1 << 20;
    } else if style.is_serial {
        options.execution.target_partitions = 1;
    }
    // Runs of one plan would share these filters.
    if style.is_repeated {
        options.optimizer.enable_topk_dynamic_filter_pushdown = false;
        options.optimizer.enable_join_dynamic_filter_pushdown = false;
        options.optimizer.enable_aggregate_dynamic_filter_pushdown = false;
    }
    let mut rules = RULES.clone();
    // This one writes columns out even through a volatile one.
    rules.retain(|rule| !style.has_chain || rule.name() != "eliminate_outer_join");
    SessionStateBuilder::new()
        .with_config(config)
        .with_runtime_env(Arc::clone(&resources.environment))
        // The analyzer would coerce types by DataFusion's rules, and hide a mistake of the binder's.
        .with_analyzer_rules(Vec::new())
        .with_optimizer_rules(rules)
        .build()
}
