//! What keeps Argo CD and Flux from putting back an HPA's `minReplicas`.

/// Fields for the `spec` of the resource that syncs the HPA.
pub struct SyncRule {
    /// A part of the name that the controller has as a field manager.
    pub manager: &'static str,
    pub product: &'static str,
    pub kind: &'static str,
    /// A line of YAML each.
    pub fields: &'static [&'static str],
}

impl SyncRule {
    pub const ALL: [Self; 3] = [
        Self {
            manager: "argocd",
            product: "argocd",
            kind: "Application",
            fields: &[
                "ignoreDifferences: [{group: autoscaling, kind: HorizontalPodAutoscaler, \
                 jsonPointers: [/spec/minReplicas]}]",
                "syncPolicy: {syncOptions: [RespectIgnoreDifferences=true]}",
            ],
        },
        Self {
            manager: "kustomize-controller",
            product: "flux",
            kind: "Kustomization",
            fields: &[
                "ignore: [{paths: [/spec/minReplicas], target: {kind: HorizontalPodAutoscaler}}]",
            ],
        },
        Self {
            manager: "helm-controller",
            product: "flux",
            kind: "HelmRelease",
            fields: &["driftDetection: {ignore: [{paths: [/spec/minReplicas], \
                       target: {kind: HorizontalPodAutoscaler}}]}"],
        },
    ];
}
