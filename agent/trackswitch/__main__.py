from trackswitch.cli import main

main()
