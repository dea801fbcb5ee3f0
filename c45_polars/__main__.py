from c45_polars.cli.main import run

raise SystemExit(run())
