use foresail_place::allocate::{NodeType, Shape, Size};
use foresail_place::classify::Outcome;
use foresail_place::library::{Catalogue, Findings, Form, Library, Method, Probe};

/// Each size and count with a small heap and a large one.
fn shapes() -> Vec<Shape> {
    let with = |shape: &Shape, heap: &str| Shape {
        parameters: vec![("heap".into(), heap.into())],
        ..shape.clone()
    };
    crate::allocate::shapes()
        .iter()
        .flat_map(|shape| [with(shape, "1"), with(shape, "4")])
        .collect()
}

/// `nature` is from 0 to 1.
fn measure(nature: f64, probe: Probe) -> f64 {
    match probe {
        Probe::Rate { shape, node_type } => {
            let shape = &shapes()[shape];
            let heap = if shape.parameters[0].1 == "4" { 1.5 } else { 1.0 };
            let cores = shape.sizes[0].unwrap().cores.powf(0.7 + 0.2 * nature);
            heap * cores
                * shape.count as f64
                * (1.0 + node_type as f64 * nature)
                * (50.0 + 100.0 * nature)
        }
        Probe::Sensitivity { resource } => nature * 0.1 * resource as f64,
        Probe::Pressure { .. } => nature / 2.0,
    }
}

#[test]
fn a_few_small_probes_give_the_whole_profile_by_either_method() {
    let rates = (0..24).flat_map(|shape| [0, 1].map(|node_type| Probe::Rate { shape, node_type }));
    let sides =
        (0..6).flat_map(|resource| [Probe::Sensitivity { resource }, Probe::Pressure { resource }]);
    let dense = |nature| {
        rates
            .clone()
            .chain(sides.clone())
            .map(|it| (it, Outcome::Value(measure(nature, it))))
            .collect()
    };
    let known: Vec<Findings> = (0..=20).map(|at| dense(f64::from(at) / 20.0)).collect();
    for (method, error) in [(Method::Joint, 0.05), (Method::Published, 0.2)] {
        let library = Library::learn(method, shapes().into(), 2, &known).unwrap();
        let mut findings = Findings::new();
        while let Some(probe) = library.next_probe(&findings, 1).unwrap() {
            assert!(!matches!(probe, Probe::Rate { shape: 16.., .. }) && findings.len() < 9);
            findings.insert(probe, Outcome::Value(measure(0.72, probe)));
        }
        let profile = library.profile(&findings).unwrap();
        let largest = measure(0.72, Probe::Rate { shape: 23, node_type: 1 });
        assert!((profile.rates[23][1] / largest - 1.0).abs() < error, "{method:?}: {profile:?}");
        assert!((profile.interference.pressure[3] - 0.36).abs() < error, "{method:?}");
    }
}

#[test]
fn stored_findings_outlive_a_change_of_node_types() {
    let size = Size { cores: 2.0, memory_gib: 4.0 };
    let catalogue = |names: &[&str]| {
        let named =
            |name: &&str| NodeType { name: (*name).into(), size, price: 1.0, contention: 1.0 };
        let types: Vec<NodeType> = names.iter().map(named).collect();
        Catalogue::new(&types, [Form { count: 1, size, parameters: Vec::new() }])
    };
    let on = |node_type| Probe::Rate { shape: 0, node_type };
    let stored = [(0, 5.0), (1, 7.0), (2, f64::NAN)].map(|(node_type, rate)| {
        (catalogue(&["gone", "kept", "odd"]).subject(on(node_type)).unwrap(), Outcome::Value(rate))
    });
    assert_eq!(
        catalogue(&["kept", "odd"]).findings(&stored),
        [(on(0), Outcome::Value(7.0))].into()
    );
}
