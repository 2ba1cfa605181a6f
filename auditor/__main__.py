from auditor.app.cli.main import main

main()
