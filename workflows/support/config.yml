bot_name: support
page: { title: Support }
