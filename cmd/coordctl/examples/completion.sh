# In ~/.bashrc, or with zsh in ~/.zshrc after compinit
source <(coordctl completion bash)
# For fish
coordctl completion fish > ~/.config/fish/completions/coordctl.fish
