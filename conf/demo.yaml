source: {kind: sample}
