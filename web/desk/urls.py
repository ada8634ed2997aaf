from django.urls import path

from web.desk import approvals, conversations, pages, payments, runs, setup

urlpatterns = [
    path("", pages.start, name="desk"),
    path("counts/", pages.counts, name="counts"),
    path("approvals/", approvals.index, name="approvals"),
    path("approvals/<uuid:action_id>/", approvals.detail, name="approval"),
    path("approvals/<uuid:action_id>/decide/", approvals.decide, name="decide"),
    path("conversations/", conversations.index, name="conversations"),
    path("conversations/<uuid:conversation_id>/", conversations.detail, name="conversation"),
    path("conversations/<uuid:conversation_id>/reply/", conversations.reply, name="reply"),
    path(
        "conversations/<uuid:conversation_id>/hand-back/", conversations.hand_back, name="hand_back"
    ),
    path("runs/", runs.index, name="runs"),
    path("runs/<uuid:run_id>/", runs.detail, name="run"),
    path("payments/", payments.index, name="payments"),
    path("payments/pause/", payments.pause, name="pause"),
    path("payments/stripe/", payments.connect_stripe, name="connect_stripe"),
    path("payments/stripe/webhook/", payments.set_webhook, name="set_webhook"),
    path("setup/", setup.index, name="setup"),
    path("setup/secret/", setup.reveal_secret, name="reveal_secret"),
    path("setup/keys/", setup.issue_key, name="issue_key"),
    path("setup/keys/<uuid:key_id>/revoke/", setup.revoke_key, name="revoke_key"),
]
