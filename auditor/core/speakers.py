"""Who speaks in a conversation, as OpenAI's, ShareGPT's and other forms name them."""

import re

OTHER, USER, ASSISTANT, SYSTEM, TOOL, CALL = range(6)
ROLES = {
    name: role
    for role, names in (
        (USER, "user human prompter"),
        (ASSISTANT, "assistant gpt model bot ai"),
        (SYSTEM, "system developer"),
        (TOOL, "tool observation function function_response tool_response ipython environment"),
        (CALL, "function_call tool_call"),
    )
    for name in names.split()
}
WHOLE_CONVERSATIONS = ("messages", "conversations", "conversation")
FIELDS_OF_TURNS = (*WHOLE_CONVERSATIONS, "prompt", "chosen", "completion", "rejected")  # as trainers name them
ROLE_KEYS, CONTENT_KEYS = ("role", "from"), ("content", "value", "text")
A_TURN = re.compile(rf'"({"|".join(ROLE_KEYS)})"+\s*:\s*"+({"|".join(ROLES)})"', re.I)  # in JSON, also inside CSV
