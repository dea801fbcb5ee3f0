from c45_polars.cli.main import main

raise SystemExit(main())
