from mazenav_gym.cli.main import main

raise SystemExit(main())
