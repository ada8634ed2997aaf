from django.urls import path

from web.desk import (
    approvals,
    connections,
    conversations,
    imports,
    pages,
    policy,
    returns,
    runs,
    setup,
)

urlpatterns = [
    path("", pages.start, name="desk"),
    path("counts/", pages.counts, name="counts"),
    path("approvals/", approvals.index, name="approvals"),
    path("approvals/<uuid:action_id>/", approvals.detail, name="approval"),
    path("approvals/<uuid:action_id>/decide/", approvals.decide, name="decide"),
    path("returns/", returns.index, name="returns"),
    path("returns/<uuid:return_id>/", returns.detail, name="return"),
    path("returns/<uuid:return_id>/close/", returns.close, name="close_return"),
    path("conversations/", conversations.index, name="conversations"),
    path("conversations/<uuid:conversation_id>/", conversations.detail, name="conversation"),
    path("conversations/<uuid:conversation_id>/reply/", conversations.reply, name="reply"),
    path(
        "conversations/<uuid:conversation_id>/hand-back/", conversations.hand_back, name="hand_back"
    ),
    path("runs/", runs.index, name="runs"),
    path("runs/<uuid:run_id>/", runs.detail, name="run"),
    path("policy/", policy.index, name="policy"),
    path("policy/save/", policy.save, name="save_policy"),
    path("policy/pause/", policy.pause, name="pause"),
    path("connections/", connections.index, name="connections"),
    path("connections/<slug:service>/", connections.detail, name="connection"),
    path("connections/<slug:service>/change/", connections.change, name="change_connection"),
    path("imports/", imports.index, name="imports"),
    path("imports/upload/", imports.upload, name="upload"),
    path("imports/<uuid:upload_id>/", imports.detail, name="import"),
    path("imports/<uuid:upload_id>/answer/", imports.answer, name="answer_import"),
    path("setup/", setup.index, name="setup"),
    path("setup/secret/", setup.reveal_secret, name="reveal_secret"),
    path("setup/keys/", setup.issue_key, name="issue_key"),
    path("setup/keys/<uuid:key_id>/revoke/", setup.revoke_key, name="revoke_key"),
]
