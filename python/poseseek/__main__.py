from poseseek.cli import main

main()
