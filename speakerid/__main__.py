from speakerid.cli import main

main()
