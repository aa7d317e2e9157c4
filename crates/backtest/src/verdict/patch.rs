use foresail_service::HpaSpec;

/// The part of an HPA's manifest that turns `today` into `retuned`.
pub(super) fn to_reach(retuned: &HpaSpec, today: &HpaSpec) -> String {
    let mut lines = vec![
        "spec:".to_owned(),
        format!("  minReplicas: {}", retuned.min_replicas),
        "  metrics:  # keep your other metrics in this list".to_owned(),
        "    - type: Resource".to_owned(),
        "      resource:".to_owned(),
        "        name: cpu".to_owned(),
        format!("        target: {{type: Utilization, averageUtilization: {}}}", retuned.target),
    ];
    if retuned.behavior != today.behavior {
        lines.push(
            if today.behavior.is_some() {
                "  behavior:  # in place of yours"
            } else {
                "  behavior:"
            }
            .to_owned(),
        );
        lines.push(format!(
            "    scaleDown: {{stabilizationWindowSeconds: {}}}",
            retuned.down_window()
        ));
    }
    lines.join("\n")
}
