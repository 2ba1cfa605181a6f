"""Conversations and preference pairs, by the rules of TRL, LLaMA-Factory and Axolotl."""
